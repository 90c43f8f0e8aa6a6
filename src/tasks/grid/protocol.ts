// What callers and nodes say to each other. Each message is signed: see seal.ts.
import type { Answer, Done, Release } from '../executor.js';
import type { Parcel } from '../parcel.js';

/** The version of the keys and the messages. */
export const FORMAT = 1;

/** How long an order or a notice is good for, in milliseconds. A caller renews an order that has waited longer. */
export const VALIDITY = 60_000;

/** Makes a message good once, for a short time, and only on nodes that its sender has seen. */
export interface Pass {
  readonly id: string;
  readonly sentAt: number;
  readonly nodes: readonly string[];
}

/** A batch of jobs, as the data of one BullMQ job. */
export interface Order extends Pass {
  readonly caller: string;
  readonly task: string;
  /** In milliseconds. */
  readonly timeLeft: number;
  readonly release: Release;
  readonly jobs: readonly Parcel[];
  /** Whether the caller wants to hear of a job that holds up the others. */
  readonly isShared: boolean;
}

/** Why a node has not run an order, which the caller can put right. */
export type Objection = { readonly kind: 'unaddressed' | 'outdated' | 'no-bundle' };

export interface Reply {
  readonly order: string;
  readonly node: Member;
  readonly answer: Answer | Objection;
}

/** Comes before the reply to a shared order, if one of its jobs takes long. */
export interface Interim {
  readonly order: string;
  readonly sofar: Done;
}

export interface Member {
  /** New at each start, so that nothing signed for an earlier process or another grid is good for this one. */
  readonly id: string;
  readonly name: string;
  readonly threads: number;
}

export type Instruction = { readonly cancel: string } | { readonly undeploy: string };

export interface Messages {
  readonly order: Order;
  readonly reply: Reply | Interim;
  readonly bundle: { readonly hash: string; readonly code: string };
  readonly member: Member;
  readonly notice: Pass & Instruction;
}
