import * as z from "zod";

/** One test of RDMA traffic between two ports. */
export const Link = z.object({
  from: z.string(),
  to: z.string(),
  rail: z.string(),
  /** Such as `mlx5_0:1`. */
  fromPort: z.string(),
  toPort: z.string(),
  ok: z.boolean(),
  /** Whether the ports exchanged any message. Absent where the test could not tell, as when an agent died. */
  reached: z.boolean().optional(),
  latencyUs: z.number().nullable(),
  bandwidthMBps: z.number().nullable(),
  error: z.string().nullable(),
});
export type Link = z.infer<typeof Link>;

export const Measurements = z.object({
  /** ISO 8601. */
  measuredAt: z.string(),
  links: z.array(Link),
});
export type Measurements = z.infer<typeof Measurements>;
