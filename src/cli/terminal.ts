import { stderr, stdout } from 'node:process';

/** All but tab and line feed of what can move a cursor or reorder text. */
const CONTROL = /(?![\t\n])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const ERASE_LINE = '\r\x1b[K';
const COLOURS = { dim: 2, red: 31, yellow: 33, cyan: 36 };

let status = '';
let childHasStatus = false;

// A reader that has gone away, as `head` does, is no reason to drop a unit's entries.
for (const stream of [stdout, stderr]) stream.on('error', () => {});

/** Spells control characters as JSON does. */
function escapeControls(text: string): string {
  return text.replace(CONTROL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** One message. Its further lines are indented, so that no text inside it can pass for another message. */
export function printable(message: string): string {
  return escapeControls(message).replace(/\n(?! {2})/g, '\n  ');
}

export function print(message: string): void {
  stdout.write(`${printable(message)}\n`);
}

/** `style` sees the message once it is printable, and so may add colours. */
export function printError(message: string, style = (text: string) => text): void {
  stderr.write(`${status || childHasStatus ? ERASE_LINE : ''}${style(printable(message))}\n${status}`);
}

/** For standard error. Node decides by the terminal, NO_COLOR and TERM whether that has colours. */
export function coloured(colour: keyof typeof COLOURS, text: string): string {
  return stderr.isTTY && stderr.hasColors?.() ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
}

/** Keeps a line of progress below the messages, on a terminal only. An empty text removes it. */
export function showStatus(text: string): void {
  if (!canRedraw() || text === status) return;
  status = escapeControls(text.replace(/\s/g, ' ')).slice(0, (stderr.columns || 80) - 1);
  stderr.write(ERASE_LINE + status);
}

/** From now on, a message first erases the line of progress that a child process may be showing. */
export function expectStatusOfChild(): void {
  childHasStatus = canRedraw();
}

function canRedraw(): boolean {
  return stderr.isTTY && process.env.TERM !== 'dumb';
}

export async function flushOutput(): Promise<void> {
  await Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))));
}
