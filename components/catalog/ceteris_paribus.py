"""The card of one observation's what-if curve."""

from ... import explain
from ..sentences import profiles as words
from .profile_parts import presenter
from .spec import CardSpec, Guide, call

CARD = CardSpec(
    key="ceteris_paribus",
    name="ICE",
    question=lambda context: f"What if {context.variable.label} changed?",
    local=True,
    is_quick=True,
    calls=lambda context: {
        "profile": call(explain.ceteris_paribus, variable=context.variable.name)
    },
    present=presenter(words.ceteris_paribus),
    guide=Guide(
        reading=(
            "The curve is what the model would predict for this observation if one variable "
            "changed and all else stayed as it is (*ceteris paribus*). The large dot is the "
            "observation itself.\n\n"
            "The grey bars underneath show where the data lies. The curve fades where no row has "
            "that value together with the observation's others; there it is a guess."
        ),
        formula=r"\mathrm{ICE}_j(z) = m(x \text{ with } x_j = z)",
        symbols="$m$ is the model and $x$ the observation.",
        source="Goldstein, Kapelner, Bleich and Pitkin (2015), J. Comput. Graph. Stat. 24(1).",
    ),
)
