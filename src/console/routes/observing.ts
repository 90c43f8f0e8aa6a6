import { Registry } from 'prom-client';
import { jsonReply, Reply, type Route } from '../http/route.js';
import { metricsOf } from '../metrics.js';

export const OBSERVING: readonly Route[] = [
  { method: 'GET', path: '/healthz', isOpen: true, answer: async () => ({ healthy: true }) },
  {
    method: 'GET',
    path: '/readyz',
    isOpen: true,
    async answer({ controller }) {
      const state = controller.stateBy(await controller.snapshot({ withBacklogs: false }));
      return jsonReply(state === 'ready' ? 200 : 503, { ready: state === 'ready', state });
    },
  },
  {
    method: 'GET',
    path: '/metrics',
    answer: async ({ controller }) => new Reply(200, Registry.PROMETHEUS_CONTENT_TYPE, await metricsOf(controller)),
  },
  { method: 'GET', path: '/api/status', answer: ({ controller }) => controller.status() },
  { method: 'GET', path: '/api/wiring', answer: ({ controller }) => controller.wiring() },
];
