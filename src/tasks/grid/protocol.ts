// What callers and nodes say to each other. The names of fields and of kinds are part of the format.
import type { Encoded } from '../encoding.js';
import type { BundleVersion, Outcome, Results } from '../executor.js';

/** The version of the keys and the messages. */
export const FORMAT = 1;

/** How long a request or a notice is good for, in milliseconds. A caller renews a request that has waited longer. */
export const VALIDITY = 60_000;

/** Makes a message good once, for a short time, and only on nodes that its sender has seen. */
export interface Envelope {
  readonly id: string;
  readonly sentAt: number;
  readonly nodes: readonly string[];
}

/** A batch of jobs, from a caller to any one node. */
export interface BatchRequest extends Envelope {
  readonly caller: string;
  readonly task: string;
  /** In milliseconds. */
  readonly timeLeft: number;
  readonly release: BundleVersion;
  readonly jobs: readonly Encoded[];
  /** Whether the caller wants to hear of a job that holds up the others. */
  readonly isShared: boolean;
}

/** Why a node has not run a request, which the caller can put right. */
export type Rejection = { readonly kind: 'unaddressed' | 'outdated' | 'no-bundle' };

export interface Reply {
  /** The id of the request. */
  readonly order: string;
  readonly node: NodeInfo;
  readonly answer: Outcome | Rejection;
}

/** Comes before the reply to a shared batch, if one of its jobs takes long. */
export interface PartialReply {
  /** The id of the request. */
  readonly order: string;
  readonly sofar: Results;
}

export interface NodeInfo {
  /** New at each start, so that nothing signed for an earlier process or another grid is good for this one. */
  readonly id: string;
  readonly name: string;
  readonly threads: number;
}

export type Instruction = { readonly cancel: string } | { readonly undeploy: string };

/** The kinds of message. Each is signed: see signer.ts. */
export interface Messages {
  readonly order: BatchRequest;
  readonly reply: Reply | PartialReply;
  readonly bundle: { readonly hash: string; readonly code: string };
  readonly member: NodeInfo;
  readonly notice: Envelope & Instruction;
}
