// oxlint-disable-next-line typescript/no-unsafe-assignment
module.exports = require('./require-natively.cjs')(require.resolve('../testing/index.js'));
