/*
 * Small conveniences: the "/" key for search, the Back button, printing and the playground. Every page also works
 * without scripts.
 */

addEventListener('keydown', (event) => {
  const box = document.getElementById('search');
  if (event.key !== '/' || !box || event.target.matches('input, textarea, select')) return;
  event.preventDefault();
  box.select();
});

// Despite no-store, a browser may keep a page in memory, and Back would then show it after the session has ended.
addEventListener('pagehide', (event) => event.persisted && document.body.replaceChildren());
addEventListener('pageshow', (event) => event.persisted && location.reload());

for (const button of document.querySelectorAll('[data-print]')) {
  button.hidden = false;
  button.addEventListener('click', () => print());
}

// The playground offers only what the chosen provider and flow can play.
for (const flows of document.querySelectorAll('select:has([data-plays])')) {
  const scenarios = flows.form.elements.scenario;
  const narrow = () => {
    const plays = ['', ...flows.selectedOptions[0].dataset.plays.split(' ')];
    for (const option of scenarios.options) option.hidden = option.disabled = !plays.includes(option.value);
    if (!plays.includes(scenarios.value)) scenarios.value = '';
  };
  flows.addEventListener('change', narrow);
  narrow();
}
