export type { HttpOptions, Mount, RequestHandler } from './http.js';
export type { StartOptions } from './options.js';
export type { GroupMember } from './plan-group.js';
export { ProcessingUnit } from './processing-unit.js';
export type { UnitGroup } from './unit-group.js';
export { validate, type ValidateOptions } from './validate.js';
