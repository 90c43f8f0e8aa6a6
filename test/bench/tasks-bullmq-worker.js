import { Worker } from 'bullmq';
import { add, addAll } from './tasks-work.js';

const connection = { host: '127.0.0.1', port: Number(process.argv[2]) };
const work = async ({ name, data }) => (name === 'add' ? add(data) : addAll(data));
await new Worker('add', work, { connection, concurrency: 100 }).waitUntilReady();
console.error('Ready');
