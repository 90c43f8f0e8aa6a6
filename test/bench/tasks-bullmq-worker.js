import { Worker } from 'bullmq';
import add from './tasks-work.js';

const connection = { host: '127.0.0.1', port: Number(process.argv[2]) };
await new Worker('add', async ({ data }) => add(data), { connection, concurrency: 100 }).waitUntilReady();
console.error('Ready');
