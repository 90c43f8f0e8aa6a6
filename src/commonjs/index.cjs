module.exports = require('./require-natively.cjs')(require.resolve('../index.js'));
