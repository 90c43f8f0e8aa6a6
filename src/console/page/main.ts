import type { Status, Wiring } from '../api-types.js';
import { get, Refusal, token } from './api.js';
import { drawChart } from './chart.js';
import { showContainers } from './containers.js';
import { byId, setText } from './dom.js';
import { showState } from './format.js';
import { History } from './history.js';
import { showLedger } from './ledger.js';
import { showOverview } from './overview.js';
import { showParked } from './parked.js';
import { showPartitions } from './partitions.js';
import { showTypes } from './query.js';
import { showRollovers } from './rollovers.js';
import { WiringPicture } from './wiring.js';

const INTERVAL = 1000;

const history = new History();
const picture = new WiringPicture();
let latest: Status | undefined;
/** The start of the run whose wiring is drawn. */
let wiredRun = '';

async function refresh(): Promise<void> {
  const status = (latest = await get<Status>('api/status'));
  history.add(status);
  byId('main').hidden = false;
  byId('main').classList.toggle('no-containers', status.containers.length === 0);
  showOverview(status, history);
  showContainers(status, history);
  drawCharts();
  for (const show of [showLedger, showParked, showPartitions, showRollovers, showTypes]) show(status);
  if (status.state === 'ready' && wiredRun !== status.startedAt) {
    picture.draw(await get<Wiring>('api/wiring'));
    wiredRun = status.startedAt;
  }
  picture.show(status);
}

function drawCharts(): void {
  if (!latest) return;
  drawChart(byId('throughput-chart'), 'rate', latest, history);
  drawChart(byId('backlog-chart'), 'backlog', latest, history);
}

function showConnection(problem: string): void {
  setText(byId('connection'), problem);
  byId('connection').hidden = !problem;
  byId('main').classList.toggle('stale', problem !== '');
  if (problem) showState(byId('state'), 'unreachable');
}

async function askForToken(): Promise<void> {
  const [form, input] = [byId('sign-in'), byId<HTMLInputElement>('token')];
  showConnection('');
  showState(byId('state'), 'locked');
  setText(byId('token-problem'), token.get() ? 'That token was not accepted.' : '');
  byId('main').hidden = true;
  form.hidden = false;
  input.focus();
  const event = await new Promise<Event>((resolve) => form.addEventListener('submit', resolve, { once: true }));
  event.preventDefault();
  token.set(input.value.trim());
  input.value = '';
  form.hidden = true;
}

addEventListener('resize', drawCharts);
for (;;) {
  try {
    await refresh();
    showConnection('');
  } catch (error) {
    if (error instanceof Refusal && error.code === 'unauthorized') {
      await askForToken();
      continue;
    }
    showConnection(
      error instanceof Refusal ? error.message : 'The unit does not answer. These figures are the last that it gave.',
    );
  }
  await new Promise((resolve) => setTimeout(resolve, INTERVAL));
}
