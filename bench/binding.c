/* A provider with two queue pairs that are joined in memory, so that little but the cost of reaching it is left. */
#include <infiniband/verbs.h>
#include <string.h>

/* The counters are bytes, so the rings wrap by themselves. */
static struct end {
  struct ibv_wc completions[256];
  struct { uint64_t id, address; } receives[256];
  uint8_t completed, polled, posted, filled;
} ends[2];

static void complete(struct end *end, uint64_t id, uint32_t bytes) {
  end->completions[end->completed++] = (struct ibv_wc){.wr_id = id, .byte_len = bytes};
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
  struct end *peer = &ends[!qp->handle];
  if (wr->opcode == IBV_WR_SEND) {
    memcpy((void *)peer->receives[peer->filled].address, (void *)wr->sg_list->addr, wr->sg_list->length);
    complete(peer, peer->receives[peer->filled++].id, wr->sg_list->length);
  }
  complete(&ends[qp->handle], wr->wr_id, 0);
  return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
  struct end *end = &ends[qp->handle];
  end->receives[end->posted].id = wr->wr_id;
  end->receives[end->posted++].address = wr->sg_list->addr;
  return 0;
}

static int poll_cq(struct ibv_cq *cq, int entries, struct ibv_wc *wc) {
  struct end *end = &ends[cq->handle];
  int count = 0;
  while (count < entries && end->polled != end->completed) wc[count++] = end->completions[end->polled++];
  return count;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited_only) { return 0; }

struct ibv_context context = {
    .ops = {.post_send = post_send, .post_recv = post_recv, .poll_cq = poll_cq, .req_notify_cq = req_notify_cq}};
struct ibv_qp qp0 = {.context = &context}, qp1 = {.context = &context, .handle = 1};
struct ibv_cq cq0 = {.context = &context}, cq1 = {.context = &context, .handle = 1};

/* The same work from C. */
int post_and_poll(int count) {
  int completed = 0;
  for (int i = 0; i < count; i++) {
    struct ibv_sge sge = {.length = 32};
    struct ibv_send_wr wr = {.sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE}, *bad;
    struct ibv_wc wc;
    ibv_post_send(&qp0, &wr, &bad);
    completed += ibv_poll_cq(&cq0, 1, &wc);
  }
  return completed;
}
