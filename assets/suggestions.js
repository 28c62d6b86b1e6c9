/* Once a suggestion is applied, another may take its place under the pointer, and that one may undo
   it. So the second click of a double click on the card's buttons or chart does nothing. */
(() => {
  let guarded = false;
  const guard = (event) => {
    if (event.type === "mousedown" && event.detail < 2) {
      guarded = Boolean(event.target.closest?.("[data-method=counterfactuals] :is(.buttons, .chart)"));
    } else if (guarded && event.detail > 1) {
      event.stopPropagation();
      event.preventDefault();
    }
  };
  for (const type of ["mousedown", "click"]) window.addEventListener(type, guard, true);
})();
