// Saves the chart that a figure shows, with its styles written into it so that any editor draws it alike.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-svg]")) return;
  const charts = [...target.closest("figure").querySelectorAll(".chart")];
  const shown = charts.find((chart) => getComputedStyle(chart).display !== "none");
  const copy = shown.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  const styles = ["fill", "stroke", "stroke-width", "stroke-dasharray", "opacity"];
  const textStyles = ["font-size", "font-weight", "text-anchor"];
  shown.querySelectorAll("*").forEach((part, index) => {
    if (part.matches("g, title")) return;
    const style = getComputedStyle(part);
    for (const name of part.matches("text") ? ["fill", ...textStyles] : styles) {
      copies[index].setAttribute(name, style.getPropertyValue(name).replaceAll("px", ""));
    }
  });
  const { width, height } = shown.viewBox.baseVal;
  Object.entries({ width, height, "font-family": "sans-serif" }).forEach((pair) => copy.setAttribute(...pair));
  download(target.dataset.svg, new XMLSerializer().serializeToString(copy), "image/svg+xml");
});

function download(name, text, type) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
