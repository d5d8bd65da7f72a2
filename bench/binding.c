/* A provider that does nothing but complete each send, so that only the cost of reaching it is left. */
#include <infiniband/verbs.h>

static int pending;
static uint64_t pending_id;

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
  pending = 1;
  pending_id = wr->wr_id;
  return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) { return 0; }

static int poll_cq(struct ibv_cq *cq, int entries, struct ibv_wc *wc) {
  if (!pending) return 0;
  pending = 0;
  *wc = (struct ibv_wc){.wr_id = pending_id, .status = IBV_WC_SUCCESS};
  return 1;
}

struct ibv_context context = {.ops = {.post_send = post_send, .post_recv = post_recv, .poll_cq = poll_cq}};
struct ibv_qp qp = {.context = &context};
struct ibv_cq cq = {.context = &context};

/* The same work from C. */
int post_and_poll(int count) {
  int completed = 0;
  for (int i = 0; i < count; i++) {
    struct ibv_sge sge = {.length = 32};
    struct ibv_send_wr wr = {.sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_SEND}, *bad;
    struct ibv_wc wc;
    ibv_post_send(&qp, &wr, &bad);
    completed += ibv_poll_cq(&cq, 1, &wc);
  }
  return completed;
}
