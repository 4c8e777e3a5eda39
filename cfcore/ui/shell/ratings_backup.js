// Stores the visitor's ratings in the tab, and hands them to a server that has older ones or none.
const NAME = "cfcore ratings";

function stored() {
  try {
    const { revision, text } = JSON.parse(sessionStorage.getItem(NAME));
    return Number.isSafeInteger(revision) ? { revision, text } : null;
  } catch {
    return null; // There is no copy, or it is damaged.
  }
}

export default ({ data, setStateValue }) => {
  const copy = stored();
  if (copy !== null && copy.revision > data.revision) {
    setStateValue("copy", copy);
  } else if (data.revision > 0) {
    try {
      sessionStorage.setItem(NAME, JSON.stringify(data));
    } catch (error) {
      console.warn("The browser cannot keep a copy of your ratings.", error);
    }
  }
};
