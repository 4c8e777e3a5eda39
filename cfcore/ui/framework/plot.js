// Draws figures on a page. The class `Chart` comes from reporting/charts/chart.js.

// Streamlit may run this script anew for each chart, so what they share is kept on the window.
// A chart outlives its place on the page, which a long computation takes away for a while.
window.plots ??= { charts: new Map(), plotly: null };
const shared = window.plots;

// Return a promise of Plotly. A tab loads it once, and tries again after a failure.
function loadPlotly(address) {
  shared.plotly ??= new Promise((resolve, reject) => {
    // Every page lies directly under the app's base path, as does the one that was opened first.
    const [firstPage] = performance.getEntriesByType("navigation");
    const script = document.createElement("script");
    script.src = new URL(address, firstPage.name);
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      shared.plotly = null;
      reject(new Error("The chart could not be loaded. Reload the page to try again."));
    };
    document.head.append(script);
  });
  return shared.plotly;
}

// Draw a figure into a frame, as the chart with this name. `height` is the figure's, in pixels.
async function drawInto(frame, { name, json, height, plotlyAddress }) {
  frame.ariaBusy = "true";
  // Keeping the room free stops the page from jumping when Plotly arrives.
  frame.style.minHeight = `${height / USUAL_FONT_SIZE}rem`;
  try {
    const Plotly = await loadPlotly(plotlyAddress);
    if (!shared.charts.has(name)) shared.charts.set(name, new Chart(Plotly, name));
    const chart = shared.charts.get(name);
    chart.attachTo(frame);
    await chart.show(json);
  } catch (error) {
    frame.textContent = error.message;
  } finally {
    frame.ariaBusy = "false";
  }
}
