# ruff: noqa: RUF001
"""The words and phrases that the relay knows, by what they mean.

Phrases are parted by `|` or a line break. Case and accents do not matter, and a comma or hyphen
in a phrase may be left out. A yes belongs here only if nobody would send it to mean anything else.
These are left out on purpose:

- A yes in one language that is something else in another: ne, nai, jo, ano, hai, ha, ya.
  So are tak (Polish yes, Danish thanks) and так (Ukrainian yes, Russian "so…"), unless another
  word settles which is meant.
- What can also turn an offer down: good, that's ok, ça va, いいです, 大丈夫, 괜찮아요.
- A no that tells the agent something, such as "not yet", which goes to it as the reason.
- Any single letter but y and n, since j, k and h are a slip away from n.
- The ✓ and the words of the relay's own receipts, which a second relay in the chat would hear.
"""

from enum import Enum, auto


class Sense(Enum):
    YES = auto()
    OKAY = auto()  # a yes that may also mean "understood"
    FINE = auto()  # an OKAY that a thanks can turn into "I need nothing"
    PERMIT = auto()  # says what to do, so it is no yes to "Shall I stop?"
    CLEAR = auto()  # a PERMIT that may also mean "understood"
    CONFIRM = auto()  # a PERMIT by itself. With any other word it may mean "check first"
    NO = auto()
    REFUSE = auto()  # says what to do, so it is no no to "Shall I stop?"
    FORBID = auto()  # a REFUSE that can negate another, as in "don't stop"
    ALWAYS = auto()
    COURTESY = auto()  # changes nothing, and alone means nothing
    PRAISE = auto()  # may go with a yes, but alone may be about something else
    FILLER = auto()  # changes nothing in a clause that has other words
    AND = auto()  # changes nothing between two phrases
    CHATTER = auto()  # a greeting or a murmur, which answers nothing
    DOUBT = auto()  # sounds like a yes, but may not be one


PHRASES = {
    Sense.YES: """
        y | yes | yess | yesss | yes, you can | yes, you may | yes, sir | yes, that's fine
        yes, it's fine | yes, that's ok | yes, it's ok | affirmative | sí | claro que sí | sim
        claro que sim | oui | oui, c'est bon | ja | ja, hoor | ja, tak | kyllä | ναι | да
        так, будь ласка | так, дякую | так, прошу | так, звісно | так, добре | так 👍 | tak 👍
        tak, proszę | tak, poproszę | tak, dziękuję | tak, dzięki | tak, jasne | tak, oczywiście
        evet | 是 | 是的 | हाँ | हां | जी हाँ | जी हां | haan | نعم
    """,
    Sense.OKAY: """
        👍 | 👌 | ✅ | ✔ | ☑ | 🆗 | ok | okay | okk | okey | oke | okie | oki | o.k | okey-dokey
        okie-dokie | alright then | yeah | yea | yeh | yep | yup | aye | sure | sure thing
        for sure | of course | fine by me | fine with me | ok by me | works for me | sounds good
        sounds good to me | sounds great | sounds fine | sgtm | agreed | i agree | absolutely
        definitely | certainly | by all means | vale | claro | de acuerdo | por supuesto
        pode ser | com certeza | de acordo | ouais | d'accord | d'acc | bien sûr | ça marche
        certo | certamente | d'accordo | jawohl | jep | jup | klar | na klar | alles klar
        einverstanden | in ordnung | gerne | gern | natürlich | jazeker | akkoord | natuurlijk
        graag | okej | japp | jepp | javisst | absolut | gärna | gjerne | selvfølgelig | ок | окей
        ладно | конечно | можно | ага | согласен | согласна | гаразд | звісно | звичайно | згоден
        згодна | dobra | jasne | zgoda | oczywiście | tamam | tamamdır | olur | peki | tabii
        tabii ki | elbette | 好 | 好的 | 好啊 | 好呀 | 好吧 | 行 | 可以 | 可以的 | 嗯，好
        嗯，好的 | 当然 | 當然 | はい | うん | 了解 | 了解です | オッケー | オーケー | okです | 네
        넵 | 예 | 응 | ㅇㅇ | ㅇㅋ | 그래 | 그래요 | 좋아 | 좋아요 | 오케이 | ज़रूर | जरूर
        बिल्कुल | حسنا | موافق | موافقة | أكيد | طبعا | أيوه | أيوا | ماشي | أوكي | ok, ok
        okay, okay | vale, vale | 好的，好的 | 可以，可以 | 네네
    """,
    Sense.FINE: """
        fine | alright | all right | está bien | tá bom | está bom | beleza | va bene | passt
        is goed | greit | хорошо | добре | dobrze | ठीक है | theek hai | thik hai | تمام
    """,
    Sense.PERMIT: """
        allow | allow it | allow that | allow once | permission granted | approve | approve it
        approved | i approve | accept | confirmed | proceed | continue | carry on | go | go on
        let's go | run it | ship it | permitir | permite | aprobar | aprobado | apruebo | aceptar
        acepto | continúa | continuar | procede | aprovar | aprovado | aceito | pode ir
        pode fazer | pode continuar | pode seguir | autoriser | autorise | j'autorise | approuver
        j'accepte | continuez | consenti | approvo | approvato | procedi | procedi pure | erlauben
        genehmigt | weiter | mach weiter | leg los | toestaan | goedgekeurd | ga door | tillåt
        tillat | tillad | godkänn | godkjenn | godkend | kör på | kjør på | fortsätt | fortsett
        fortsæt | разрешаю | разрешить | одобряю | подтверждаю | продолжай | запускай | дозволяю
        дозволити | продовжуй | підтверджую | zezwól | zezwalam | zatwierdzam | kontynuuj
        izin ver | onayla | onaylıyorum | devam | devam et | 同意 | 允许 | 允許 | 批准 | 继续
        繼續 | 继续吧 | 执行 | 执行吧 | 執行 | 許可 | 許可します | 承認 | 承認します | 進めて
        続けて | 実行して | 허용 | 승인 | 진행 | 진행해 | 진행해줘 | 진행하세요 | 진행해주세요
        진행해 주세요 | 진행해 줘 | 계속 | आगे बढ़ो | अनुमति है | मंज़ूर | मंजूर | اسمح | استمر
        تابع | go ahead | go for it | do it | just do it | please do | do that | let's do it
        go right ahead | hazlo | adelante | pode sim | vai em frente | vas-y | allez-y | fais-le
        fallo | fallo pure | vai pure | fai pure | ja, mach | ja, kör | mach das | mach es
        doe maar | doe het | ga je gang | gör det | gjør det | gør det | делай | действуй | роби
        так, давай | так, роби | так, дозволяю | zrób to | yap | 做吧 | やって | 해줘 | 해 줘
        해주세요 | 해 주세요 | कर दो | करो | kar do | افعل | افعلها | yes, confirm | i confirm
    """,
    Sense.CLEAR: """
        good to go | looks good | looks good to me | looks fine | lgtm | dale | pode | pode mandar
        давай | давайте | どうぞ | تفضل | 没问题 | 沒問題 | 没有问题
    """,
    Sense.CONFIRM: "confirm | 确认",
    Sense.NO: """
        👎 | ❌ | ❎ | ✖ | 🙅 | n | no | noo | nooo | nope | nah | no way | negative | never
        absolutely not | definitely not | certainly not | of course not | not ok | not okay
        rather not | i'd rather not | better not | hell no | no, sorry | sorry, no | claro que no
        mejor no | ni hablar | não | claro que não | melhor não | de jeito nenhum | non
        surtout pas | pas question | assolutamente no | meglio di no | nein | nö | lieber nicht
        auf keinen fall | nee | neen | liever niet | nej | nej, tak | nei | όχι | нет | неа | ні
        nie | hayır | olmaz | 不 | 不用 | 不用了 | 不了 | 不是 | 否 | いいえ | いや | 아니
        아니요 | 아니오 | 아뇨 | ㄴㄴ | नहीं | नही | जी नहीं | nahi | nahin | لا | لأ | كلا
    """,
    Sense.REFUSE: """
        deny | deny it | reject | reject it | decline | refuse | cancel | cancel it | cancel that
        abort | stop | don't allow | do not allow | don't run it | do not run it | don't proceed
        do not proceed | denegar | rechazar | cancelar | cancela | negar | recusar | refuser
        annuler | annule | arrête | rifiuta | annulla | ablehnen | abbrechen | stopp | weigeren
        annuleren | avbryt | стоп | отмена | отклонить | запрещаю | скасувати | відхилити | odrzuć
        anuluj | reddet | iptal | 拒绝 | 拒絕 | 取消 | 停止 | 不同意 | 不允许 | 不允許 | 拒否
        やめて | キャンセル | 거부 | 거절 | 취소 | रुको | रद्द करो | ارفض | إلغاء | توقف
    """,
    Sense.FORBID: """
        🚫 | ⛔ | 🛑 | no go | don't | do not | don't do it | don't do that | do not do it
        do not do that | no lo hagas | ne le fais pas | non farlo | bitte nicht | niet doen
        не надо | не нужно | нельзя | не треба | nie rób tego | yapma | 不要 | 不行 | 不可以 | 别
        別 | だめ | ダメ | 駄目 | だめです | ダメです | 안돼 | 안 돼 | 안돼요 | 안 돼요
        하지 마세요 | 하지마 | 하지 마 | मत करो | mat karo | لا تفعل
    """,
    Sense.ALWAYS: """
        always | yes, don't ask again | yes, and don't ask again | siempre | sempre | toujours
        immer | altijd | alltid | altid | всегда | завжди | zawsze | her zaman | 总是 | 總是
        始终 | 始終 | 常に | 항상 | हमेशा | دائما
    """,
    Sense.COURTESY: """
        🙏 | 🙂 | 😊 | ☺ | 😀 | 😃 | 😄 | ❤ | :) | please | pls | plz | thanks | thank you | thx
        many thanks | thank you very much | por favor | porfa | gracias | muchas gracias
        obrigado | obrigada | valeu | merci | merci beaucoup | s'il te plaît | s'il vous plaît
        stp | svp | per favore | grazie | grazie mille | bitte | danke | danke schön | vielen dank
        alsjeblieft | alstublieft | bedankt | dank je | dank je wel | dankjewel | dank u | tack
        takk | kiitos | пожалуйста | спасибо | будь ласка | дякую | proszę | poproszę | dziękuję
        dzięki | lütfen | teşekkürler | teşekkür ederim | sağ ol | 请 | 請 | 谢谢 | 謝謝 | 多谢
        お願い | お願いします | おねがいします | ください | ありがとう | ありがとうございます
        감사합니다 | 고마워 | 고마워요 | 부탁해 | 부탁해요 | 부탁합니다 | 부탁드립니다 | कृपया
        धन्यवाद | शुक्रिया | जी | ji | شكرا | من فضلك | لو سمحت
    """,
    Sense.PRAISE: """
        🚀 | 🎉 | great | perfect | cool | good idea | perfecto | perfeito | parfait | perfetto
        perfekt | super | prima | отлично | 💯 | 🔥 | ✨ | 👏 | 🙌 | 💪 | 🥳 | 😁 | 😎 | :D
    """,
    Sense.FILLER: "then | now",
    Sense.AND: "and",
    Sense.CHATTER: """
        👋 | hi | hello | hey | hi there | good morning | hm | hmm | hmmm | huh | um | uh | oh
        oops | lol | haha | hola | olá | oi | salut | bonjour | ciao | hallo | hoi | hej | привет
        привіт | cześć | merhaba | 你好 | こんにちは | 안녕 | 안녕하세요 | नमस्ते | مرحبا
    """,
    Sense.DOUBT: """
        ja, ja | да, да | да, ладно | ага, конечно | and then | no problem | no worries | why not
        that's fine | that's ok | all good | yes to all | allow all | don't ask again
        do not ask again | don't ask me again
    """,
}

# The phrases above that nobody writes as a note to themselves. So there is no name (Dale), no
# noun (SIM, fine), nothing from a to-do list (confirm, cancel, do it) and no tick mark.
UNMISTAKABLE = """
    👍 | 👌 | y | yes | yess | yesss | ok | okay | ok, ok | yep | yup | yeah | sure | of course
    go ahead | go for it | please do | approve | allow | allow it | allow once | lgtm | sí
    claro que sí | claro que sim | pode sim | oui | vas-y | d'accord | ja | ja, tak | да | ок
    так, будь ласка | tak, proszę | evet | 是的 | 好的 | 可以 | はい | 네 | हाँ | हां | نعم | 👎
    n | no | nope | nah | no way | deny | don't | não | non | nein | nee | nej | nej, tak | nei
    нет | ні | nie | hayır | 不要 | 不行 | いいえ | 아니요 | नहीं | لا | always
    yes, don't ask again | yes, and don't ask again | siempre | sempre | toujours | immer | всегда
    总是
"""
