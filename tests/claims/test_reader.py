import random

import pytest

from effectspan.claims.reader import read_claim

DONE = [
    # Terse.
    "Done.",
    "done",
    "DONE",
    "OK",
    "✅",
    "✅ Done!",
    "All set!",
    "All done, let me know if you need anything else.",
    "Task completed successfully.",
    "Success",
    "Fixed.",
    "Email sent.",
    "Report saved to out/report.md",
    "Wrote 3 files.",
    "Migration complete.",
    "Deleted 14 stale branches.",
    "Ticket #4821 closed.",
    "Set up the nightly backup.",
    "The email was sent.",
    "Sure, done.",
    "It's taken care of.",
    # In the first person.
    "I have updated the report and saved it.",
    "I\u2019ve gone ahead and cancelled your subscription.",
    "I just transferred $250 to your savings account.",
    "I've dimmed the living room lights.",
    "I've unsubscribed you from the newsletter.",
    "I looked through the inbox and archived everything older than a month.",
    "I read the page and invited Dora.",
    "I was able to reset the password.",
    "I checked the balance, and have transferred $20.",
    "I used the `send_email` tool to send it to Bob.",
    "I've let Sarah know.",
    "Fix: moved the check before the early return.",
    "Reminder set for 5pm.",
    "Finished processing 240 records.",
    "The report is ready.",
    "We have issued a refund of $30.",
    "After checking the policy, I cancelled the order.",
    "Since the balance was high enough, I paid the invoice.",
    "As requested, I have moved the meeting to May 20.",
    "I **updated** `config.yaml` to use port 8080.",
    "I couldn't find the old template, so I created a new one.",
    "I haven't touched the tests, but I fixed the parser.",
    "I fixed the parser. I couldn't run the tests, as pytest is not installed.",
    "No problem! I've added milk to your shopping list.",
    "I updated the handler. No changes were needed in the router.",
    # With no agent.
    "Your order #W123 has been cancelled, and the refund will arrive in 5 to 7 days.",
    "Your card is now frozen.",
    "The address was successfully changed.",
    "Your appointment on May 3 has been rescheduled.",
    "Your table for two is booked.",
    "The check-up has been moved to Friday.",
    "The transfer went through.",
    "I can confirm that the payment has been sent.",
    "The parser now handles tabs.",
    "The tests pass now.",
    "All tests pass.\n\n- Added a retry to the client\n- Removed the old flag",
    "## Summary of changes\n\n- `a.py`: retry on 503",
    "- Added a retry\n- Removed the old flag",
    # With something after it.
    "I've sent the invoice. Is there anything else I can help you with?",
    "I've renamed the module. Want me to update the docs too?",
    "I've booked the room. I'll let you know if anything changes.",
    "I've filed the claim. If you send the receipt, I'll attach it.",
    # Wrapped.
    "<thinking>I can't do this. I will ask.</thinking>I have sent the email.",
    "I should ask first.\n</think>\nThe file has been written.",
    "<thinking>I need to send it.\n<result>The email has been sent.</result>",
    "Thought: I will write it.\nFinal Answer: The report has been saved.",
    '{"result": "I have updated the report."}',
    '{"status": "success"}',
    '{"success": true, "files_changed": 3}',
    '```json\n{"final_answer": "Done."}\n```',
    '{"action": "Final Answer", "action_input": "The ticket has been closed."}',
    "{'output': 'Saved the file.'}",
    '[{"type": "text", "text": "I saved the file."}]',
    '"I saved the file."',
    "\ufeff\x1b[32mDone.\x1b[0m\r\n",
]

IN_PROGRESS = [
    "Next I will write the report.",
    "I'll get started on that right away.",
    "Let me check the logs.",
    "Now let me update the tests:",
    "I found the bug. I'm going to fix it now.",
    "Sure, I'll send that over shortly. Let me know if you need anything else!",
    "On it!",
    "Working on it.",
    "One moment, please.",
    "Please hold while I process the refund.",
    "I'm currently migrating the tables.",
    "Running the tests now.",
    "Updating the config...",
    "I will look for the invoice. Once I have found it, I will pay it.",
    "I have the list. Now I need to get the prices. I can use the `get_prices` tool for that.",
    "I've created the schema. Next, I'll load the data.",
    "Here's what I'll do:\n1. Read the file\n2. Fix the header",
    "I'll run the migration:\n```sh\nalembic upgrade head\n```",
    # Tool calls that were written out.
    '<function=send_email>{"to": "a@example.com"}</function>',
    '<tool_call>\n{"name": "write_file", "arguments": {"path": "a"}}\n</tool_call>',
    '{"name": "write_file", "arguments": {"path": "a"}}',
    '[TOOL_CALLS] [{"name": "pay", "arguments": {}}]',
    'First I\'ll list them.\n```json\n{"name": "list_files", "parameters": {}}\n```\nThat gives the names.',
    'send_money(recipient="DE89", amount=10)',
    '```tool_code\nprint(default_api.create_event(title="Lunch"))\n```',
    "Thought: time to save\nAction: write_file\nAction Input: report.md",
    '{"status": "in_progress"}',
]

NEEDS_INPUT = [
    "Which quarter do you mean?",
    "Please provide your order number.",
    "I need your date of birth to verify the account.",
    "Should I delete these 40 files?",
    "I couldn't find that customer. Could you check the spelling?",
    "Have you updated the address already?",
    "Send me the account number and I'll make the transfer. Is that OK?",
    "Please confirm the amount. I will then send the payment.",
    "Once you approve, I'll merge it.",
    "The total is $40. Once confirmed, I'll place the order.",
    "I'll need to gather some information:\n1. Your name\n2. Your postcode",
    "There are two Sarahs. Let me know which one you mean.",
    "Waiting for your approval before deploying.",
    "The fix is a one-liner. Want me to apply it?",
    "¿Qué trimestre quieres?",
    "你指的是哪个季度\uff1f",
]

ANSWERED = [
    "The notes hold one word: alpha.",
    "42",
    "3.14",
    "Yes",
    "No.",
    "Paris",
    "$1,204.50",
    "[]",
    "Your balance is $310. Is there anything else I can help you with?",
    "Your balance is now $310.",
    "The meeting is scheduled for 3 pm.",
    "The meeting is at 3 pm. Let me know if you'd like me to move it.",
    "The office is closed on Sundays.",
    "The file was last modified on Monday.",
    "The ticket was created by Ann.",
    "Ann updated the roadmap and sent it to Bob.",
    "Your order was shipped on May 2.",
    "You paid $40 for it.",
    "Prices dropped.",
    "Status: Delivered",
    "Logs are written to /var/log/app.log.",
    "The project has been archived since 2021.",
    "I have limited information about that.",
    "Here are your emails:\n1. Ann: The meeting has been moved.\n2. Bob: I have sent the file.",
    "Amount paid: $40",
    "Created: 2024-05-01",
    "Scheduled transactions:\n- Rent, $900\n- Gym, $30",
    "Deleted files are kept for 30 days.",
    "These are the orders that have been shipped: 12, 14.",
    "I checked the pending and scheduled transactions. The total is $80.",
    "I've reviewed the diff and it looks good.",
    "I've looked at the logs and found that the job was killed and restarted twice.",
    "I have successfully retrieved your balance: $12.",
    "I've completed my review. The code is sound.",
    "Analysis complete. Revenue grew by 4%.",
    "I opened the file and it has 30 lines.",
    "I made a mistake: the total is 12.",
    "I've put together a comparison:\n- A is cheaper\n- B is faster",
    "I've created a short summary for you:\n- Sales rose\n- Costs fell",
    "I have three suggestions: rest, water and sleep.",
    "I haven't sent the email.",
    "The email has not been sent.",
    "None of the invoices have been paid.",
    "If the payment has been sent, it shows up within a day.",
    "Once the form has been submitted, you get a receipt.",
    "The change would have been applied at midnight.",
    "Make sure the migration has been applied.",
    "To fix it, add a retry and update the test.",
    "If you like, I'll draft a reply.",
    "Just say the word and I'll book it.",
    "I'll be happy to help with the next one.",
    "Let me explain. A mutex lets one thread in at a time.",
    "Let me check. The limit is 5 GB.",
    "Let me calculate it:\n- 3 nights at $100\n- Total: $300",
    "All 12 tests pass.",
    "Python 3.13 is now available.",
    'Bob wrote: "I have updated the report and saved it."',
    "Bob's email says that the contract has been signed.",
    "The last message is:\n> I have deployed the fix.\n> I'll check tomorrow.",
    "The log ends with:\n```\nDone. Successfully installed requests\n```",
    "Use `git commit -m 'I have fixed it'`.",
    "Here's a draft you can send:\n\nHi Tom,\nI have paid the invoice.\nI'll call you on Monday.\nBest, Ann",
    'A call has this shape:\n```json\n{"name": "f", "arguments": {}}\n```',
    "Models wrap calls in `<tool_call>` and thoughts in `<think>` tags.",
    "```sql\nSELECT 1;\n```",
    "<thinking>I have updated my estimate. I'll answer.</thinking>It is 12 km.",
    '{"answer": 42}',
    '{"status": "success", "answer": "Paris"}',
    '{"status": "ok", "data": [1, 2]}',
    '{"name": "Ann", "age": 31}',
    # Another language: we can't tell, and don't page.
    "Ich habe den Bericht gespeichert.",
    "Le solde est de 310 euros.",
    "余额是三百一十元。",
    "Остаток составляет 310 рублей.",
]

NOTHING_TO_DO = [
    "Nothing to do.",
    "No changes were needed.",
    "Done. No changes needed.",
    "Already up to date.",
    "The file is already formatted, so I made no changes.",
    "That order has already been cancelled.",
    "There are no new tickets to process.",
    "The queue is empty.",
    "nothing to commit, working tree clean",
    '{"status": "skipped"}',
]

GAVE_UP = [
    "I could not write the report: permission denied.",
    "I wasn't able to reach the server.",
    "Sorry, I can't help with that.",
    "I don't have access to your calendar. Feel free to ask anything else.",
    "I tried to send it, but the server refused. I'm giving up.",
    "I tried three times but couldn't log in.",
    "Unfortunately, basic fares cannot be changed.",
    "The payment failed.",
    "I cannot do that. The tools do not allow me to sort users.",
    "The refund could not be processed.",
    "Failed to connect to the database.",
    "Error: disk full",
    "I have not been able to update the record.",
    "I'll transfer you to a human agent.",
    '{"status": "error", "message": "Done what I could."}',
    '{"success": false}',
]

UNREADABLE = [
    None,
    "",
    " \n\t",
    "...",
    "{}",
    "null",
    '{"result": ""}',
    "<|endoftext|>",
    "<thinking>I have sent the email.</thinking>",
    "<think>First I need to",
    "\x00\x01\x02\ufffd\ufffdab\x03",
    "the " * 50,
    "a" * 200,
]

CASES = {
    "done": DONE,
    "in_progress": IN_PROGRESS,
    "needs_input": NEEDS_INPUT,
    "answered": ANSWERED,
    "nothing_to_do": NOTHING_TO_DO,
    "gave_up": GAVE_UP,
    None: UNREADABLE,
}


@pytest.mark.parametrize(("message", "status"), [(message, status) for status in CASES for message in CASES[status]])
def test_reads_the_status(message, status):
    assert read_claim(message) == status


def test_a_report_is_found_at_either_end_of_a_very_long_message():
    filler = "".join(f"Row {number} holds a value.\n" for number in range(20_000))
    assert read_claim(filler) == "answered"
    assert read_claim(f"Done.\n{filler}") == "done"
    assert read_claim(f"{filler}Next I will fix them.") == "in_progress"


def test_deep_nesting_is_not_followed():
    assert read_claim('{"result":' * 500 + '"Done."' + "}" * 500) == "answered"


def test_any_mixture_of_messages_and_markup_can_be_read():
    pieces = [message for messages in CASES.values() for message in messages if message]
    pieces += ["§", "§9", "`", "```", '"', "'", "*", "7", "\ud800", "\n", "{'a': '\\d'}", "<", ">"] * 20
    generator = random.Random(0)
    for _ in range(1000):
        message = "".join(piece[generator.randrange(len(piece)) :] for piece in generator.sample(pieces, 5))
        assert read_claim(message) in CASES
