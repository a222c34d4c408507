"""What has changed: the news that a digest and the front page lead with."""
