// Runs TypeScript through the product's own class loader: `node --import ./test/support/register.js file.ts`.
import 'spaceunit/register';
