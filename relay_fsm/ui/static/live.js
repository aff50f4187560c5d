// Keeps #now current, from the address that this script's tag names. Pages work without it.
const SOURCE = document.currentScript.dataset.source;
const INTERVAL = 3000;
const PATIENCE = 5000;
const SILENT = "The dashboard is not answering. Is relay-fsm ui still running?";

let latest = 0; // so that a slow answer cannot overwrite a newer one

// Brings the page up to date from the answer to a request, and returns what went wrong, if anything.
async function load(url, options) {
  const number = ++latest;
  try {
    const response = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok) return (page.getElementById("error") ?? page.body).textContent.trim() || SILENT;
    if (number === latest) update(document.getElementById("now"), page.getElementById("now"));
    return "";
  } catch {
    return SILENT;
  }
}

// Touches only what differs, so a selection, the focus and an opened prompt all stay as they are.
function update(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) node.setAttribute(name, value);

  const unused = new Set(node.childNodes);
  const pairs = Array.from(fresh.childNodes, (wanted) => {
    const match = [...unused].find((child) => child.nodeName === wanted.nodeName && child.id === wanted.id);
    unused.delete(match);
    return [match, wanted];
  });
  for (const child of unused) child.remove();
  // Moving an element would drop its selection, so the white space around it moves instead.
  let next = node.firstChild;
  for (const [match, wanted] of pairs) {
    if (match) update(match, wanted);
    if (match?.nodeType === Node.ELEMENT_NODE && follows(match, next)) next = match;
    if (match && match === next) next = next.nextSibling;
    else node.insertBefore(match ?? wanted, next);
  }
}

function follows(node, other) {
  return other && other.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING;
}

function warn(id, trouble) {
  const notice = document.getElementById(id);
  notice.querySelector("span").textContent = trouble;
  notice.hidden = !trouble;
}

async function keepCurrent() {
  if (!document.hidden) warn("stale", await load(SOURCE));
  setTimeout(keepCurrent, INTERVAL);
}

// Without leaving the page, which would lose what has been typed into its other form.
document.getElementById("now").addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new URLSearchParams(new FormData(event.target));
  warn("unswitched", await load(event.target.action, { method: "POST", body }));
});

setTimeout(keepCurrent, INTERVAL);
