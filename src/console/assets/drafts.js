/*
 * If a session ends while a form is being filled in, the text is kept in this tab. It is put back when the same
 * operator signs in again.
 */

const DRAFT = 'momogate draft';
const NOT_KEPT = ['csrf', 'back', 'after_form', 'one_time_code'];
const operator = document.querySelector('main')?.dataset.operator;

const controlsOf = (form) =>
  [...form.elements].filter(({ name, type }) => name && type !== 'file' && !NOT_KEPT.includes(name));

function keepDraft() {
  const forms = [...document.querySelectorAll('form.action[data-typed]')].map((form) => ({
    action: form.getAttribute('action'),
    controls: controlsOf(form).map(({ name, value, checked }) => ({ name, value, checked })),
  }));
  if (forms.length > 0) sessionStorage.setItem(DRAFT, JSON.stringify({ operator, url: location.href, scrollY, forms }));
}

function restore({ action, controls }) {
  const form = [...document.forms].find((one) => one.getAttribute('action') === action);
  if (!form) return;
  for (const control of controlsOf(form)) Object.assign(control, kept(controls, control.name));
  form.dataset.typed = '';
  form.closest('details')?.setAttribute('open', '');
}

function kept(controls, wanted) {
  const { name: _, ...state } = controls.find(({ name }) => name === wanted) ?? {};
  return state;
}

const draft = JSON.parse(sessionStorage.getItem(DRAFT));
if (operator) {
  sessionStorage.removeItem(DRAFT);
  if (draft?.wasCutOff && draft.operator === operator && draft.url === location.href) {
    draft.forms.forEach(restore);
    scrollTo(0, draft.scrollY);
  }
  addEventListener('input', ({ target }) => target.form?.setAttribute('data-typed', ''));
  addEventListener('pagehide', keepDraft);
} else if (draft && new URLSearchParams(location.search).has('next')) {
  sessionStorage.setItem(DRAFT, JSON.stringify({ ...draft, wasCutOff: true }));
} else if (!draft?.wasCutOff) sessionStorage.removeItem(DRAFT);
