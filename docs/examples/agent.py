"""An agent that asks its owner's phone before it acts: `python agent.py "Tidy this folder"`."""

import asyncio
import shutil
import sys

from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    PermissionResultAllow,
    PermissionResultDeny,
    ResultMessage,
)

from relay_fsm import Permission, Question, ask_async


async def ask_owner(tool, arguments, context):
    if tool == "AskUserQuestion":
        return await pass_on_questions(arguments)
    result = await ask_async(Permission(tool, arguments))
    return PermissionResultAllow() if result.approved else refusal(result)


async def pass_on_questions(arguments):
    questions = [
        Question(
            asked["question"],
            {option["label"]: option["description"] for option in asked["options"]},
            multiple=asked.get("multiSelect", False),
        )
        for asked in arguments["questions"]
    ]
    result = await ask_async(questions)
    if not result.answers:
        return refusal(result)
    answers = {q.text: answer for q, answer in zip(questions, result.answers, strict=True)}
    return PermissionResultAllow(updated_input={**arguments, "answers": answers})


def refusal(result):
    if result.outcome == "answered":
        return PermissionResultDeny(message=f"The user said no. {result.reason}")
    return PermissionResultDeny(message=f"The user did not answer: {result.outcome}.")


async def main(task):
    options = ClaudeAgentOptions(
        can_use_tool=ask_owner,
        permission_mode="default",
        setting_sources=[],  # or the relay-fsm plugin, if installed, would ask a second time
        cli_path=shutil.which("claude"),  # without one, the SDK uses its own copy
    )
    async with ClaudeSDKClient(options) as agent:
        await agent.query(task)
        async for message in agent.receive_response():
            if isinstance(message, ResultMessage):
                print(message.result)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
