"use strict";

// Charts in a closed <details> have no size yet, so they are drawn when it opens.
function drawVisibleCharts() {
  for (const chart of document.querySelectorAll(".chart:not(.js-plotly-plot)")) {
    if (chart.closest("details:not([open])")) continue;
    const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
    // The caption stands in for the title. Zooming by drag would trap scrolling on a touch screen.
    Object.assign(layout, { title: {}, margin: { t: 28 }, dragmode: false });
    Plotly.newPlot(chart, data, layout, { responsive: true, displayModeBar: false });
  }
}

document.addEventListener("toggle", drawVisibleCharts, true);
drawVisibleCharts();
