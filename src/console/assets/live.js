/* Keeps a page's `data-live` parts up to date, without disturbing what the operator has opened, typed or focused. */

/** A new approval button ignores clicks for this long, in case a click was meant for what stood there before. */
const SETTLE_MS = 1500;

/** A key by which to recognise the same element in the refreshed page. */
function identityOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const form = node.matches('details') ? node.querySelector(':scope > form') : node;
  const names = ['id', 'action', 'name', 'aria-label'].map((name) => form?.getAttribute(name));
  return [node.nodeName, ...names].join(' ');
}

function morphAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === 'open' || name === 'inert' || old.getAttribute(name) === value) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

function removeBetween(first, end) {
  for (let node = first; node !== end; ) {
    const following = node.nextSibling;
    node.remove();
    node = following;
  }
}

function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  // A form that has been typed in keeps its old `basis`, so the server refuses it if the transfer has changed since.
  if (old.matches('form[data-typed]')) return;
  morphAttributes(old, fresh);
  let next = old.firstChild;
  for (const child of Array.from(fresh.childNodes)) {
    let match = next;
    while (match && identityOf(match) !== identityOf(child)) match = match.nextSibling;
    if (!match) {
      old.insertBefore(child, next);
      continue;
    }
    removeBetween(next, match);
    next = match.nextSibling;
    morph(match, child);
  }
  removeBetween(next, null);
}

const approvals = () => [...document.querySelectorAll('form[action$="/approve"]')];
const proposals = () => [...document.querySelectorAll('form[action$="/reject"]')].map(({ action }) => action).join();

async function refresh(parts) {
  const headers = { 'x-live-refresh': '1' };
  const response = await fetch(location.href, { headers, signal: AbortSignal.timeout(15_000) });
  if (response.redirected) return location.reload();
  if (!response.ok) throw new Error(`The console answered ${response.status}`);
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  const [known, proposed] = [approvals(), proposals()];
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (fresh) morph(part, fresh);
  }
  for (const form of approvals().filter((one) => !known.includes(one))) {
    form.inert = true;
    setTimeout(() => (form.inert = false), SETTLE_MS);
  }
  if (proposals() !== proposed) document.querySelector('main > .notice.good')?.remove();
}

async function follow(parts) {
  const warning = Object.assign(document.createElement('p'), {
    className: 'notice bad',
    role: 'alert',
    textContent: 'The console does not answer, so this page may be out of date. It keeps trying.',
  });
  for (let pause = 500; ; pause = Math.min(pause * 1.1, 10_000)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) continue;
    await refresh(parts).then(
      () => warning.remove(),
      () => warning.isConnected || document.querySelector('main')?.prepend(warning),
    );
  }
}

if (document.querySelector('[data-live]')) void follow(document.querySelectorAll('[data-live], #sections'));
