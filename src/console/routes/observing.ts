import { Registry } from 'prom-client';
import { jsonReply, Reply, type Route } from '../http/route.js';
import { metricsOf } from '../metrics.js';

export const OBSERVING: readonly Route[] = [
  { method: 'GET', path: '/healthz', isOpen: true, answer: async () => ({ healthy: true }) },
  {
    method: 'GET',
    path: '/readyz',
    isOpen: true,
    async answer(_, fleet) {
      const state = fleet.stateBy(await fleet.survey({ withBacklogs: false }));
      return jsonReply(state === 'ready' ? 200 : 503, { ready: state === 'ready', state });
    },
  },
  {
    method: 'GET',
    path: '/metrics',
    answer: async (_, fleet) => new Reply(200, Registry.PROMETHEUS_CONTENT_TYPE, await metricsOf(fleet)),
  },
  { method: 'GET', path: '/api/status', answer: (_, fleet) => fleet.status() },
  { method: 'GET', path: '/api/wiring', answer: (_, fleet) => fleet.anyAgent().wiring() },
];
