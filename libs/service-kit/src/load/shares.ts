/**
 * Divides a fixed amount, such as bytes of memory, among tenants. A tenant may hold as much as is
 * still free. So one tenant can take half, two can take a third each, and there is always room left
 * for another.
 */
export class Shares {
  private readonly held = new Map<string, number>();
  private used = 0;

  constructor(private readonly total: number) {}

  /** A tenant that holds nothing may take any amount, so that no single call is too large. */
  hasRoom(tenant: string, amount: number): boolean {
    const [held, free] = [this.held.get(tenant), this.total - this.used];
    return held === undefined ? free > 0 : held + amount <= free;
  }

  heldBy(tenant: string): number {
    return this.held.get(tenant) ?? 0;
  }

  /** A negative amount gives some back. */
  add(tenant: string, amount: number): void {
    const held = (this.held.get(tenant) ?? 0) + amount;
    this.used += amount;
    if (held > 0) this.held.set(tenant, held);
    else this.held.delete(tenant);
  }
}
