"use strict";

// Charts in a closed <details> have no size yet, so they are drawn when it opens.
function drawVisibleCharts() {
  for (const chart of document.querySelectorAll(".chart:not(.js-plotly-plot)")) {
    if (chart.closest("details:not([open])")) continue;
    const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
    // The caption stands in for the title, which leaves the top to the legend.
    const legend = { ...layout.legend, yref: "paper", y: layout.annotations ? 1.06 : 1 };
    // Zooming by drag would trap scrolling on a touch screen.
    Object.assign(layout, { title: {}, legend, margin: { t: 28 }, dragmode: false });
    Plotly.newPlot(chart, data, layout, { responsive: true, displayModeBar: false });
  }
}

// A browser lays out the paper without running scripts, so the page takes its width beforehand.
function fitTo(isPaper) {
  document.body.classList.toggle("paper", isPaper);
  for (const table of longTables.values()) table.setPageSize(isPaper ? PRINTED_ROWS : PAGE_ROWS);
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    Plotly.relayout(chart, isPaper ? { width: chart.clientWidth } : { width: null, autosize: true });
  }
  for (const table of document.querySelectorAll(".scroll > table")) {
    table.style.zoom = "";
    const share = table.parentElement.clientWidth / table.offsetWidth;
    if (isPaper && share < 1) table.style.zoom = 0.97 * share;
  }
}

document.addEventListener("toggle", drawVisibleCharts, true);
addEventListener("beforeprint", () => fitTo(true));
addEventListener("afterprint", () => fitTo(false));
drawVisibleCharts();
