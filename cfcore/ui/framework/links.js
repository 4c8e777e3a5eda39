// Follows links within the app without loading it anew, so that a tab keeps its uploads and results.
// Each page runs this script, and only the first run in a tab has anything to do.
if (!window.followLink) {
  // Open an address as one step of the browser's history. `openAsStep` comes from history.js.
  window.followLink = (address, keepsScroll = false) => {
    if (!keepsScroll) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
    openAsStep(address);
  };

  // Open a page with the present choices and some changes. A null goes back to the default.
  window.followChanges = (page, changes) => {
    const choices = new URLSearchParams(location.search);
    for (const [name, text] of Object.entries(changes)) {
      if (text === null) choices.delete(name);
      else choices.set(name, text);
    }
    const isSamePage = location.pathname.endsWith(page);
    followLink(`${page}?${choices}`, isSamePage);
  };

  // Follow a clicked link of the app's own, unless a key asks for a new tab or window.
  const followAnchor = (event) => {
    const link = event.target.closest("a.lead");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    followLink(link.getAttribute("href"));
  };

  // Open the page that a clicked point of a Plotly chart links to, if it links to any.
  // Its trace says so in `meta`, which comes from `from_trace` in links.py.
  const followPoint = ({ points: [point] }) => {
    const { page, changes, ids } = point.data.meta ?? {};
    if (!page) return;
    const indices = [point.pointNumber].flat(); // A heat map's cell has a row and a column.
    const clickedIds = ids.map(([kind, idsOnAxis], axis) => [kind, idsOnAxis[indices[axis]]]);
    if (clickedIds.some(([, id]) => id == null)) return;
    followChanges(page, { ...changes, ...Object.fromEntries(clickedIds) });
  };

  // Have the chart under the pointer report clicks to `followPoint`, once however often it is entered.
  const listenToChart = (event) => {
    const chart = event.target.closest(".js-plotly-plot");
    chart?.removeListener?.("plotly_click", followPoint);
    chart?.on?.("plotly_click", followPoint);
  };

  // Light up the item under the pointer in all the lists that have it.
  const highlightItem = (event) => {
    const item = event.target.closest(".ranked li")?.dataset.item;
    for (const entry of document.querySelectorAll(".ranked li")) {
      entry.classList.toggle("lit", entry.dataset.item === item);
    }
  };

  document.addEventListener("click", followAnchor);
  document.addEventListener("pointerover", listenToChart);
  document.addEventListener("pointerover", highlightItem);
}
