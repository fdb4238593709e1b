"""The wording of made-up messages.

`<name>` is filled from SLOTS, `<word>` and `<Word>` with a coined word, `<digits4>` with a number.
Hosts end in `.example` and telephone numbers hold 555, so none is anybody's.
"""

from typing import Final


def _options(text: str) -> list[str]:
    return [option.strip() for option in text.strip().replace("\n", "|").split("|")]


SLOTS: Final = {
    "hello": _options("Hi|Hey|Hello|Morning|Sorry|Ok|Thanks|Oh|Right|Haha|Yes|No worries|Dear"),
    "who": _options("<Word>|<Word>|<Word>|mum|dad|my sister|the boss|our landlord|your friend"),
    "day": _options("""today|tonight|tomorrow|on Monday|on Tuesday|on Friday|on Sunday|later
        this weekend|next week|after work|at <digits1>|at <digits1>:30|by <digits1>pm|now"""),
    "place": _options("""the station|the office|<Word> Street|<Word> Park|Cafe <Word>|the gym
        the bank|school|home|the airport|<Word>'s|the market|the clinic|<Word>"""),
    "thing": _options("""keys|tickets|charger|parcel|photos|report|rent|laptop|cake|card|phone
        invoice|jacket|bike|password|voucher|money|notes|<word>|<word>|<word>|<word> <word>"""),
    "do": _options("""bring|check|send|find|pick up|pay for|fix|order|return|collect|print|sell
        borrow|confirm|cancel|look at|claim|sign for"""),
    "mood": _options("""great|late|tired|free|busy|stuck|ready|hungry|so happy|not sure|broke
        ill|nearly there|lost|done|<word>"""),
    "remark": _options("""Is this real?|Look what I got:|Thought of you:|Fwd:|From <who>:"""),
    "sentence": _options("""
        Can you <do> the <thing> <day>?|I'm <mood>, see you at <place> <day>.
        <who> said the <thing> is at <place>.|Did <who> <do> your <thing>?
        Call me <day>, it's about the <thing>.|Are you free <day> for <word>?
        I'll <do> the <thing> and meet <who> <day>.|We won <digits1>-<digits1> against <Word>!
        Don't forget to <do> my <thing>.|Just left <place> with <who>.
        It was $<digits2> for the <thing>, pay me back <day>.|How was <word> with <who>?
        <Word>'s number is <phone>.|The <thing> from <place> was <mood> lol
        Have a look at <link> when you can.|Urgent, I need the <thing> <day>!
        Congratulations on the new <thing>!|Who is going to <place> <day>?
        Love you, say hi to <who> x|The train to <Word> is <digits2> minutes late."""),
    "link": _options("""<word>.example/<word>|https://<word>.example/<digits4>
        www.<word>-<word>.example|http://go.example/<word><digits2>"""),
    "phone": _options("555-01<digits2>|(<digits3>) 555-01<digits2>|+1 <digits3> 555 01<digits2>"),
    "prize": _options("""a $<digits3> gift card|a FREE phone|$<digits4> cash|a holiday for two
        a prize|a fr33 <thing>|<digits2> free spins|a mystery reward"""),
    "hurry": _options("""Act now!|Today only.|Expires in <digits2> hours.|Reply YES.|Last chance!
        Don't miss out|Txt STOP to end.|Thanks.|Ref <digits5>"""),
}

CHAT: Final = _options("""
    <hello> <who>. <sentence>|<sentence> <sentence>|<hello>, <sentence> <sentence>
    <sentence> <sentence> <sentence>|<hello> <Word>! <sentence> <sentence>""")

NOTICES: Final = _options("""
    Your <Word> code is <digits6>. Do not share it with anyone.
    Your parcel <digits8> arrives <day>. Track it at <link>
    <Word> Bank: a payment of $<digits3> left your account. Not you? Call <phone>
    Reminder: your appointment at <place> is <day>. Reply YES to confirm.
    Members get <digits2>% off every <thing> <day> at <link> <hurry>
    Your <Word> bill of $<digits2> is ready. View your account at <link>""")

CAMPAIGNS: Final = [
    _options("""Congratulations! You have won <prize>. Claim at <link> <hurry>
        WINNER! Your number was picked for <prize>. Call <phone> to claim. <hurry>
        <hello> <Word>, <prize> is waiting for you at <link>"""),
    _options("""Your parcel <digits8> is on hold. Pay the $<digits1>.99 fee at <link>
        We missed you <day>. Confirm your address at <link> or the <thing> goes back.
        <Word> Post: delivery failed. Reschedule at <link> <hurry>"""),
    _options("""<Word> Bank: your account is locked. Verify at <link> <hurry>
        Unusual sign-in from <Word>. Not you? Confirm your password at <link>
        A payment of $<digits3> is pending. To cancel call <phone>"""),
    _options("""I made $<digits4> this week with <Word>Coin, ask me how <link>
        Earn $<digits3> a day from home, no experience needed. Text <phone>
        Loan of $<digits4> approved, no credit check. <link> <hurry>"""),
    _options("""<hello> <who>, I lost my <thing>, this is my new number. Can you send $<digits3>?
        Is this <Word>? We met at <place>. I'm lonely, see my photos <link>
        <sentence> <prize> for you at <link>"""),
]
