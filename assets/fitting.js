/* The server reckons with usual letter widths (figures/text.py). A wider font is set smaller. */
window.whyboardFitted = (figure, family) => {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `100px ${family}`;
  const shrink = Math.min(1, 1985 / ruler.measureText("Port of boarding = Southampton, +12.5%").width);
  const { data, layout } = structuredClone(figure);
  for (const font of [layout.font, ...data.map((trace) => trace.textfont)]) if (font) font.size *= shrink;
  return { data, layout };
};
