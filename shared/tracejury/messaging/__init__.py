"""How an event gets from one commit to the next: `work` (SQL), `relay`, `bus` (NATS), `subscribers`."""
