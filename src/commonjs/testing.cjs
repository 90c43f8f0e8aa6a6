module.exports = require('./require-natively.cjs')(require.resolve('../testing/index.js'));
