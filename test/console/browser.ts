import { chromium } from 'playwright-core';
import { MissingServerError, onPath } from '../support/servers/install.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Starts the Chromium that is on PATH. */
export async function startBrowser() {
  const executablePath = NAMES.map(onPath).find(Boolean);
  if (!executablePath) throw new MissingServerError('put chromium on PATH');
  return chromium.launch({ executablePath, args: FLAGS });
}
