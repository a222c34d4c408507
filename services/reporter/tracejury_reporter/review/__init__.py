"""What a reviewer can see and do. The pages and the commands both come through here."""
