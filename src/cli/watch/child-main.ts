// The command, as the child of a watcher. It stops in order if the watcher dies.
process.once('disconnect', () => process.kill(process.pid, 'SIGTERM'));
if (process.connected) await import('../main.js');

export {};
