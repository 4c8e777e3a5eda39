// Follows links within the app without loading it anew, so that a tab keeps its uploads and its results.
// A link adds an entry to the browser's history, and then opens it just as the Back button would.
if (!window.followLink) {
  window.followLink = (address, staysInPlace = false) => {
    if (!staysInPlace) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
    history.pushState({}, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  };

  // For charts, which name only what a click changes. A null goes back to the default.
  window.followChanges = (page, changes) => {
    const choices = new URLSearchParams(location.search);
    for (const [name, text] of Object.entries(changes)) {
      if (text === null) choices.delete(name);
      else choices.set(name, text);
    }
    followLink(`${page}?${choices}`, location.pathname.endsWith(page));
  };

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.lead");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      followLink(link.getAttribute("href"));
    }
  });

  // A Plotly trace says in `meta` where its points lead. See `leads.from_trace`.
  const followPoint = ({ points: [point] }) => {
    const { page, changes, ids } = point.data.meta ?? {};
    if (!page) return;
    const places = [point.pointNumber].flat(); // A heat map's cell has a row and a column.
    const picked = ids.map(([name, values], axis) => [name, values[places[axis]]]);
    if (picked.every(([, id]) => id != null)) followChanges(page, { ...changes, ...Object.fromEntries(picked) });
  };

  document.addEventListener("pointerover", (event) => {
    const plot = event.target.closest(".js-plotly-plot");
    plot?.removeListener?.("plotly_click", followPoint);
    plot?.on?.("plotly_click", followPoint);

    // Pointing at an entry of a list lights up the same item in the other lists.
    const item = event.target.closest(".ranked li")?.dataset.item;
    for (const entry of document.querySelectorAll(".ranked li")) {
      entry.classList.toggle("lit", entry.dataset.item === item);
    }
  });
}
