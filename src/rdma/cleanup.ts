/** Undoes the steps of a set-up in reverse order, once. */
export class Cleanup {
  private readonly steps: (() => unknown)[] = [];

  add(step: () => unknown): void {
    this.steps.push(step);
  }

  readonly run = (): void => {
    for (let step = this.steps.pop(); step; step = this.steps.pop()) step();
  };
}
