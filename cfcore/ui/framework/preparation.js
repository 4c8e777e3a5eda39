// The browser's side of preparation.py.

// Return {result} or {problem} for a task at the address of an offer. Return null if the offer is
// gone, or as soon as `isWanted()` is false.
async function prepared(address, task, isWanted) {
  // Every page lies directly under the app's base path, as does the one that was opened first.
  const [firstPage] = performance.getEntriesByType("navigation");
  const url = new URL(`${address}?${new URLSearchParams({ task })}`, firstPage.name);
  while (isWanted()) {
    const answer = await fetch(url)
      .then((response) => (response.ok ? response.json() : null))
      .catch(() => null);
    if (!answer || !("progress" in answer)) return answer;
  }
  return null;
}
