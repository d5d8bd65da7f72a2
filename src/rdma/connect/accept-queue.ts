import { checkWait, onExpiry } from "../deadline.js";
import { RdmaError } from "../errors.js";
import type { Channel, WaitOptions } from "../types.js";

interface Acceptor {
  label: string | undefined;
  settle(outcome: Channel | RdmaError): void;
}

const PLACE = { step: "accept" } as const;
const closedError = () => new RdmaError("closed", "the listener is closed", PLACE);
const wants = (label: string | undefined, channel: Channel) => label === undefined || label === channel.label;

/** Brings together channels and those who accept them, whichever come first. */
export class AcceptQueue {
  private readonly channels: Channel[] = [];
  private readonly acceptors = new Set<Acceptor>();
  private closed = false;

  add(channel: Channel): void {
    const acceptor = [...this.acceptors].find(({ label }) => wants(label, channel));
    if (acceptor) acceptor.settle(channel);
    else this.channels.push(channel);
  }

  async take({ label, ...options }: WaitOptions & { label?: string }): Promise<Channel> {
    checkWait(options, PLACE);
    if (this.closed) throw closedError();
    const index = this.channels.findIndex((channel) => wants(label, channel));
    if (index >= 0) return this.channels.splice(index, 1)[0] as Channel;
    return new Promise((resolve, reject) => {
      const settle = (outcome: Channel | RdmaError) => {
        cancelExpiry();
        this.acceptors.delete(acceptor);
        if (outcome instanceof RdmaError) reject(outcome);
        else resolve(outcome);
      };
      const acceptor = { label, settle };
      const cancelExpiry = onExpiry(options, (code, reason) => settle(new RdmaError(code, reason, PLACE)));
      this.acceptors.add(acceptor);
    });
  }

  close(): void {
    this.closed = true;
    for (const channel of this.channels.splice(0)) channel.destroy();
    for (const acceptor of this.acceptors) acceptor.settle(closedError());
  }
}
