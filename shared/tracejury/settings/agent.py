from pydantic import BaseModel


class AgentSettings(BaseModel):
    pass
