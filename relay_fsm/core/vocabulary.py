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
    PERMIT = auto()  # says what to do, so it is no yes to "Shall I stop?"
    NO = auto()
    REFUSE = auto()  # likewise, it is no no to that
    ALWAYS = auto()
    COURTESY = auto()  # changes nothing, and alone means nothing
    PRAISE = auto()  # may go with a yes, but alone may be about something else
    DOUBT = auto()  # made of the words above, but does not mean what they do


PHRASES = {
    Sense.YES: """
        y | yes | yess | yesss | go ahead | go for it | do it | just do it | please do | do that
        let's do it | go right ahead | yes, you can | yes, you may | yes, sir | yes, that's fine
        yes, it's fine | yes, that's ok | yes, it's ok | affirmative | sí | claro que sí | hazlo
        adelante | sim | claro que sim | pode sim | vai em frente | oui | vas-y | allez-y
        fais-le | oui, c'est bon | fallo | fallo pure | vai pure | fai pure | ja | ja, mach
        ja, hoor | ja, tak | ja, kör | mach das | mach es | doe maar | doe het | ga je gang
        gör det | gjør det | gør det | kyllä | ναι | да | делай | действуй | роби
        так, будь ласка | так, дякую | так, прошу | так, звісно | так, давай | так, добре
        так, роби | так, дозволяю | так 👍 | tak 👍 | tak, proszę | tak, poproszę | tak, dziękuję
        tak, dzięki | tak, jasne | tak, oczywiście | zrób to | evet | yap | 是 | 是的 | 做吧
        やって | 해줘 | 해 줘 | 해주세요 | 해 주세요 | हाँ | हां | जी हाँ | जी हां | कर दो | करो
        haan | kar do | نعم | افعل | افعلها
    """,
    Sense.OKAY: """
        👍 | 👌 | ✅ | ✔ | ☑ | 🆗 | ok | okay | okk | okey | oke | okie | oki | o.k | okey-dokey
        okie-dokie | alright | alright then | all right | yeah | yea | yeh | yep | yup | aye
        sure | sure thing | for sure | of course | fine | fine by me | fine with me | ok by me
        works for me | sounds good | sounds good to me | sounds great | looks fine | sounds fine
        looks good | looks good to me | lgtm | sgtm | good to go | agreed | i agree | absolutely
        definitely | certainly | by all means | vale | dale | claro | de acuerdo | por supuesto
        está bien | pode | pode mandar | pode ser | tá bom | está bom | beleza | com certeza
        de acordo | ouais | d'accord | d'acc | bien sûr | ça marche | va bene | certo | certamente
        d'accordo | jawohl | jep | jup | klar | na klar | alles klar | einverstanden | passt
        in ordnung | gerne | gern | natürlich | jazeker | akkoord | is goed | natuurlijk | graag
        okej | japp | jepp | javisst | absolut | greit | gärna | gjerne | selvfølgelig | ок | окей
        хорошо | ладно | конечно | давай | давайте | можно | ага | согласен | согласна | добре
        гаразд | звісно | звичайно | згоден | згодна | dobra | dobrze | jasne | zgoda | oczywiście
        tamam | tamamdır | olur | peki | tabii | tabii ki | elbette | 好 | 好的 | 好啊 | 好呀
        好吧 | 行 | 可以 | 可以的 | 嗯，好 | 嗯，好的 | 当然 | 當然 | はい | うん | 了解
        了解です | オッケー | オーケー | okです | どうぞ | 네 | 넵 | 예 | 응 | ㅇㅇ | ㅇㅋ | 그래
        그래요 | 좋아 | 좋아요 | 오케이 | ठीक है | ज़रूर | जरूर | बिल्कुल | theek hai | thik hai
        حسنا | تمام | موافق | موافقة | أكيد | طبعا | أيوه | أيوا | ماشي | أوكي | تفضل
    """,
    Sense.PERMIT: """
        allow | allow it | allow that | allow once | permission granted | approve | approve it
        approved | i approve | accept | confirm | confirmed | proceed | continue | carry on | go
        go on | let's go | run it | ship it | permitir | permite | aprobar | aprobado | apruebo
        aceptar | acepto | continúa | continuar | procede | aprovar | aprovado | aceito | pode ir
        pode fazer | pode continuar | pode seguir | autoriser | autorise | j'autorise | approuver
        j'accepte | continuez | consenti | approvo | approvato | procedi | procedi pure | erlauben
        genehmigt | weiter | mach weiter | leg los | toestaan | goedgekeurd | ga door | tillåt
        tillat | tillad | godkänn | godkjenn | godkend | kör på | kjør på | fortsätt | fortsett
        fortsæt | разрешаю | разрешить | одобряю | подтверждаю | продолжай | запускай | дозволяю
        дозволити | продовжуй | підтверджую | zezwól | zezwalam | zatwierdzam | kontynuuj
        izin ver | onayla | onaylıyorum | devam | devam et | 同意 | 允许 | 允許 | 批准 | 确认
        继续 | 繼續 | 继续吧 | 执行 | 执行吧 | 執行 | 許可 | 許可します | 承認 | 承認します
        進めて | 続けて | 実行して | 허용 | 승인 | 진행 | 진행해 | 진행해줘 | 진행하세요
        진행해주세요 | 진행해 주세요 | 진행해 줘 | 계속 | आगे बढ़ो | अनुमति है | मंज़ूर | मंजूर
        اسمح | استمر | تابع
    """,
    Sense.NO: """
        👎 | ❌ | ❎ | ✖ | 🚫 | ⛔ | 🛑 | 🙅 | n | no | noo | nooo | nope | nah | no way | no go
        negative | never | don't | do not | don't do it | don't do that | do not do it
        do not do that | absolutely not | definitely not | certainly not | of course not | not ok
        not okay | rather not | i'd rather not | better not | hell no | no, sorry | sorry, no
        claro que no | mejor no | no lo hagas | ni hablar | não | claro que não | melhor não
        de jeito nenhum | non | surtout pas | pas question | ne le fais pas | assolutamente no
        meglio di no | non farlo | nein | nö | lieber nicht | bitte nicht | auf keinen fall | nee
        neen | niet doen | liever niet | nej | nej, tak | nei | όχι | нет | неа | не надо
        не нужно | нельзя | ні | не треба | nie | nie rób tego | hayır | olmaz | yapma | 不 | 不要
        不行 | 不可以 | 不用 | 不用了 | 不了 | 别 | 別 | 不是 | 否 | いいえ | いや | だめ | ダメ
        駄目 | だめです | ダメです | 아니 | 아니요 | 아니오 | 아뇨 | 안돼 | 안 돼 | 안돼요
        안 돼요 | 하지 마세요 | 하지마 | 하지 마 | ㄴㄴ | नहीं | नही | जी नहीं | मत करो | nahi
        nahin | mat karo | لا | لأ | كلا | لا تفعل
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
        perfekt | super | prima | отлично
    """,
    Sense.DOUBT: """
        fine, thanks | fine, thank you | fine, thank you very much | ja, ja | да, да | да, ладно
        ага, конечно
    """,
}
