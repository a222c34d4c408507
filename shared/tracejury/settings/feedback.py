from pydantic import BaseModel


class FeedbackSettings(BaseModel):
    pass
