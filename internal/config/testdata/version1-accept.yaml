# Every later release must read this file as it is.
version: 1
accept:
  - {code: unread_kind}
  - {code: preempts, namespace: batch, name: reports, reason: these jobs fill spare room}
