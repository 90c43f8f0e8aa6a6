/** A call, as routing handlers and reducers see it. */
export class SpaceRemotingInvocation {
  constructor(
    /** The name of the service's class or interface. */
    readonly lookupName: string,
    readonly methodName: string,
    readonly args: readonly unknown[],
  ) {}

  getLookupName(): string {
    return this.lookupName;
  }

  getMethodName(): string {
    return this.methodName;
  }

  getArguments(): readonly unknown[] {
    return this.args;
  }
}

/** What one partition made of a broadcast: a result, or else the error that the service threw. */
export class SpaceRemotingResult<Result = unknown> {
  constructor(
    /** The partition, from 1. */
    readonly instanceId: number,
    readonly result: Result | undefined,
    readonly exception: Error | undefined,
  ) {}

  getInstanceId(): number {
    return this.instanceId;
  }

  getResult(): Result | undefined {
    return this.result;
  }

  getException(): Error | undefined {
    return this.exception;
  }
}

export interface RemoteRoutingHandler<Routing = unknown> {
  /** Called in the caller before each call that is no broadcast. With null or undefined, `@Routing` decides. */
  computeRouting(invocation: SpaceRemotingInvocation): Routing | null | undefined;
}

export interface RemoteResultReducer<Reduced = unknown, Result = unknown> {
  /** Called in the caller once every partition has answered, with their results in order. The call ends as it does. */
  reduce(results: SpaceRemotingResult<Result>[], invocation: SpaceRemotingInvocation): Reduced | Promise<Reduced>;
}
