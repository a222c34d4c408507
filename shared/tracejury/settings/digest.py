from pydantic import BaseModel


class DigestSettings(BaseModel):
    pass
