// Draws each chart with Plotly, for the current width and theme. figure.py builds the data.
// PRINT_WIDTH and revealElement are defined in page.js.
"use strict";

const THEMES = JSON.parse(document.getElementById("themes").textContent);
const MIN_WIDE_CHART_WIDTH = 560;
const darkThemeQuery = matchMedia("screen and (prefers-color-scheme: dark)");
const plots = [...document.querySelectorAll(".plot")];
// The width, theme and print state with which each plot was last drawn.
const drawnPlotStates = new Map();
let isPrinting = false;

// Returns the Plotly figure of `plot`, with its theme colours and responsive values resolved.
function parseFigure(plot, width, theme) {
  const json = plot.closest("figure").querySelector("script").textContent;
  const figure = JSON.parse(json, (_, value) => {
    if (value?.themed) {
      const channels = THEMES[theme][value.themed].match(/\w\w/g).map((hex) => parseInt(hex, 16));
      return `rgba(${channels}, ${value.opacity})`;
    }
    if (value?.narrow === undefined) return value;
    return width < MIN_WIDE_CHART_WIDTH ? value.narrow : value.wide;
  });
  figure.layout.width = Math.max(width, figure.leastWidth ?? 0);
  return figure;
}

function drawPlot(plot) {
  const width = isPrinting ? PRINT_WIDTH : plot.parentElement.clientWidth;
  const theme = darkThemeQuery.matches && !isPrinting ? "dark" : "light";
  const state = `${width} ${theme} ${isPrinting}`;
  if (!width || drawnPlotStates.get(plot) === state) return;
  drawnPlotStates.set(plot, state);
  const { data, layout } = parseFigure(plot, width, theme);
  plot.style.zoom = isPrinting ? width / layout.width : "";
  Plotly.newPlot(plot, data, layout, { displayModeBar: false, showTips: false });
  plot.on("plotly_click", ({ points: [{ customdata: anchor }] }) => {
    if (!anchor) return;
    location.hash = anchor;
    revealElement(anchor);
  });
}

// Each plot is drawn in a separate task, so that the page stays responsive.
const scheduleDraw = (plot) => setTimeout(() => plot.checkVisibility() && drawPlot(plot));
const plotResizeObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) scheduleDraw(target.firstElementChild);
});

for (const plot of plots) {
  const figure = plot.closest("figure");
  // Reserving the chart's height prevents a layout shift when it is drawn.
  plot.style.minHeight = `${parseFigure(plot, MIN_WIDE_CHART_WIDTH, "light").layout.height}px`;
  plotResizeObserver.observe(plot.parentElement);
  figure.querySelector(".save").addEventListener("click", () => {
    const { data, layout } = parseFigure(plot, PRINT_WIDTH, "light");
    const { width, height } = layout;
    const filename = figure.dataset.name;
    Plotly.downloadImage({ data, layout }, { format: "svg", filename, width, height });
  });
}

function setPrinting(value) {
  isPrinting = value;
  const isPrinted = (plot) => !plot.closest(".screen, .choice > [hidden]:not(:has(table))");
  if (isPrinting) plots.filter(isPrinted).forEach(drawPlot);
  else plots.forEach(scheduleDraw);
}

darkThemeQuery.addEventListener("change", () => plots.forEach(scheduleDraw));
addEventListener("toggle", () => plots.forEach(scheduleDraw), true);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
