"""Problems: the failed answers, crashes and dislikes that share a cause."""
