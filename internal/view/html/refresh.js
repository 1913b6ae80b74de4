// Keeps an open page current. It replaces only the parts that changed, and never one with a form.
const main = document.querySelector('main');
const seconds = Number(main.dataset.refresh);
const controlsIn = (part) => [...part.querySelectorAll('a, [tabindex]')];
const hasForm = (part) => part.querySelector('form') !== null;

function show(page) {
  const old = [...main.children];
  const form = old.find(hasForm);
  const parts = [...page.querySelector('main').children].map((part) =>
    (hasForm(part) && form) || old.find((same) => same.isEqualNode(part)) || part);
  if (form && !parts.includes(form)) {
    parts.push(form);
  }

  const focused = document.activeElement;
  const sameAs = (control) => control.getAttribute('href') === focused.getAttribute('href');
  const rank = controlsIn(main).filter(sameAs).indexOf(focused);
  // The reader's place is the first row in sight, since what stands above it may grow.
  const rowsIn = () => [...main.querySelectorAll('tbody th')];
  const anchor = scrollY > 0 && rowsIn().find((row) => row.getBoundingClientRect().top >= 0);
  const [place, anchorTop] = [scrollY, anchor && anchor.getBoundingClientRect().top];
  const sideways = [...main.querySelectorAll('.scroll')].map((table) => table.scrollLeft);

  // A part that stays is not moved, for that would take the focus and the selection from it.
  old.filter((part) => !parts.includes(part)).forEach((part) => part.remove());
  parts.forEach((part, i) => main.children[i] === part || main.insertBefore(part, main.children[i] ?? null));
  document.title = page.title;

  if (!focused.isConnected) {
    controlsIn(main).filter(sameAs)[rank]?.focus({ preventScroll: true });
  }
  main.querySelectorAll('.scroll').forEach((table, i) => (table.scrollLeft = sideways[i] ?? 0));
  const again = anchor && rowsIn().find((row) => row.textContent === anchor.textContent);
  const shift = again ? again.getBoundingClientRect().top + scrollY - place - anchorTop : 0;
  // A row that was sorted far away is not followed.
  scrollTo(scrollX, Math.abs(shift) < innerHeight / 2 ? place + shift : place);
}

let busy = false;

async function refresh() {
  if (busy || document.hidden) {
    return;
  }
  busy = true;
  let page = null;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(seconds * 1000) });
    page = new DOMParser().parseFromString(await response.text(), 'text/html');
  } catch {
    // The exporter is gone or silent, which the page says below.
  }
  busy = false;
  // A proxy's error or login page is no answer either.
  const answered = page?.querySelector('main[data-refresh]') != null;
  document.getElementById('offline').hidden = answered;
  if (answered) {
    show(page);
  }
}

setInterval(refresh, seconds * 1000);
document.addEventListener('visibilitychange', refresh);
