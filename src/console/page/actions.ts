import { byId, html } from './dom.js';

const TOAST_TIME = 6000;

let toastTimer: number | undefined;

function tell(message: string): void {
  byId('toast').textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId('toast').textContent = ''), TOAST_TIME);
}

/** A button that does one thing at a time, and tells how it went. While busy it stays focusable. */
export function actionButton(label: string, act: () => Promise<string | undefined>): HTMLButtonElement {
  const button = html('button', '', label);
  button.addEventListener('click', () => {
    if (button.ariaDisabled === 'true') return;
    button.ariaDisabled = 'true';
    void act()
      .then(
        (outcome) => outcome && tell(outcome),
        (error: Error) => tell(error.message),
      )
      .finally(() => (button.ariaDisabled = 'false'));
  });
  return button;
}
