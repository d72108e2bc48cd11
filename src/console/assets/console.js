/* Every page works without this. It adds the "/" key, keeps `data-live` parts up to date, and makes Back ask the server. */
'use strict';

addEventListener('keydown', (event) => {
  const box = document.getElementById('search');
  if (event.key !== '/' || !box || event.target.matches('input, textarea, select')) return;
  event.preventDefault();
  box.select();
});

// A browser may keep a page in memory for Back, despite no-store, and show it after its session has ended.
addEventListener('pagehide', (event) => event.persisted && document.body.replaceChildren());
addEventListener('pageshow', (event) => event.persisted && location.reload());

const isInUse = (part) =>
  part.querySelector('details[open], :focus-visible, :active') ||
  (!getSelection().isCollapsed && getSelection().containsNode(part, true));

async function refresh(parts) {
  const response = await fetch(location.href, { headers: { 'x-live-refresh': '1' } });
  if (new URL(response.url).pathname === '/sign-in') return location.reload();
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (fresh && !isInUse(part) && fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
  }
}

async function follow(parts) {
  for (let pause = 500; parts.length > 0; pause = Math.min(pause * 1.1, 10000)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (!document.hidden) await refresh(parts).catch(() => undefined);
  }
}

follow(document.querySelectorAll('[data-live]'));
