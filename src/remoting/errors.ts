import { SpaceUnitError } from '../common/errors.js';

/** A call failed on its way, and not in the service. Unless a subclass says otherwise, it may or may not have run. */
export class RemoteAccessError extends SpaceUnitError {}

/** No such service or method is exported. Nothing has run. */
export class RemoteLookupError extends RemoteAccessError {}

/** The answer did not come within the proxy's timeout. */
export class RemoteTimeoutError extends RemoteAccessError {}
